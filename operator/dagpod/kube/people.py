"""Who a person is and what they may do, as Kubernetes says. Its answers are kept for a few seconds."""

from cachetools.func import ttl_cache

from dagpod.kube.access import POD_NAME, review
from dagpod.kube.api import Api
from dagpod.server.ports import Permission, User
from dagpod.wire.access import STAND_IN_AUDIENCE, STAND_INS
from dagpod.wire.names import GROUP

_KEPT_SECONDS = 10
_KEPT_ANSWERS = 4096
_CORE = {"secrets", "pods", "events"}


class People:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._user = ttl_cache(_KEPT_ANSWERS, _KEPT_SECONDS)(self._review_token)
        self._allows = ttl_cache(_KEPT_ANSWERS, _KEPT_SECONDS)(self._review_access)

    def user(self, token: str) -> User | None:
        return self._user(token)

    def allows(self, user: User, namespace: str, permission: Permission) -> bool:
        return self._allows(user, namespace, permission)

    def _review_token(self, token: str) -> User | None:
        if found := review(self._api, token):
            extra = tuple((key, tuple(values)) for key, values in found.get("extra", {}).items())
            return User(found["username"], tuple(found.get("groups", ())), found.get("uid", ""), extra)
        found = review(self._api, token, STAND_IN_AUDIENCE)
        # Whoever may create a Pod can have a token of any account mounted in it, but only one that names the Pod.
        if not found or POD_NAME in found.get("extra", {}):
            return None
        match found["username"].split(":"):
            case ["system", "serviceaccount", namespace, account] if account in STAND_INS:
                # The chart binds its roles to this name, which no credential has at the API server.
                return User(f"{GROUP}:{namespace}:{account}")
        return None

    def _review_access(self, user: User, namespace: str, permission: Permission) -> bool:
        resource, _, subresource = permission.resource.partition("/")
        target = {"group": "" if resource in _CORE else GROUP, "resource": resource, "subresource": subresource}
        spec = {"user": user.name, "uid": user.uid, "groups": user.groups, "extra": dict(user.extra)}
        spec_with_target = {**spec, "resourceAttributes": {**target, "namespace": namespace, "verb": permission.verb}}
        answer = self._api.call(
            "POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews", {"spec": spec_with_target}
        )
        return bool(answer["status"]["allowed"])
