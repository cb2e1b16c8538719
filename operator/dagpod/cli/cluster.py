"""Reaching the cluster with the user's kubeconfig, for every command that takes `options.cluster`."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus

import yaml
from kubernetes import client, config

from dagpod.cli.options import Failure
from dagpod.kube.api import Api, ApiError


def load(args: Namespace) -> tuple[client.Configuration, str]:
    """The API server's address and credentials, and the namespace."""
    configuration = client.Configuration()
    try:
        config.load_kube_config(args.kubeconfig, args.context, configuration, persist_config=False)
        return configuration, args.namespace or _context_namespace(args)
    except (config.ConfigException, yaml.YAMLError, OSError) as error:
        cause = "it is not valid YAML" if isinstance(error, yaml.YAMLError) else error  # The text would quote a key.
        raise Failure(f"cannot use the kubeconfig: {cause}") from None


@contextmanager
def connected(args: Namespace) -> Iterator[tuple[Api, str]]:
    """The API server and the namespace. What the server refuses inside the block becomes a Failure."""
    configuration, namespace = load(args)
    try:
        yield Api(configuration), namespace
    except ApiError as error:
        if error.status == HTTPStatus.NOT_FOUND and '" not found' not in str(error):
            raise Failure(f"dagpod is not installed on the cluster at {configuration.host}") from None
        raise Failure(str(error)) from None


def _context_namespace(args: Namespace) -> str:
    from kubernetes.config.kube_config import KUBE_CONFIG_DEFAULT_LOCATION, KubeConfigLoader, KubeConfigMerger

    merged = KubeConfigMerger(args.kubeconfig or KUBE_CONFIG_DEFAULT_LOCATION).config
    context = KubeConfigLoader(merged, active_context=args.context).current_context
    return str(context["context"].get("namespace") or "default")
