"""`dagpod ui` and `dagpod token`: the ways in for a browser and for curl."""

import sys
import threading
import webbrowser
from argparse import Namespace
from contextlib import suppress
from urllib.parse import quote

from dagpod.cli.client import connect
from dagpod.cli.options import Failure, cluster, command, option
from dagpod.cli.proxy import Proxy
from dagpod.cli.show import say
from dagpod.cli.subjects import dag_path


@command(
    option("dag_id", nargs="?", metavar="DAG_ID", help="open this DAG's page"),
    option("-p", "--port", type=int, default=0, help="on 127.0.0.1 (default: a free one)"),
    option("--no-browser", action="store_true", help="only print the link"),
    cluster,
)
def ui(args: Namespace) -> None:
    """Open the web UI, with your own rights, until Ctrl-C. Whoever has the link on this machine has them too."""
    api = connect(args)
    view = api.get(t"/api/dagpod/whoami")["namespace"]
    if args.dag_id:
        view += f"/dags/{quote(api.get(dag_path(args.dag_id))['dag_id'], safe='')}/grid"
    try:
        proxy = Proxy(api, args.port, view)
    except (OSError, OverflowError) as error:
        raise Failure(f"cannot listen on port {args.port}: {error}") from None
    with proxy, suppress(KeyboardInterrupt):
        print(proxy.link, flush=True)
        say("The UI is served until you press Ctrl-C.")
        if not args.no_browser and sys.stdout.isatty():  # Opening returns only when some browsers exit.
            threading.Thread(target=webbrowser.open, args=(proxy.single_use_link(),), daemon=True).start()
        proxy.serve_forever()


@command(cluster)
def token(args: Namespace) -> None:
    """Print a token for the REST API. It is your kubeconfig's own or, if that has a client certificate,
    one that works for an hour, in one namespace, and only at dagpod."""
    api = connect(args)
    api.get(t"/api/dagpod/whoami")
    print(api.route.token(api.namespace))
