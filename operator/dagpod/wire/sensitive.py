"""Which names mark a value as a secret, in a log and in the API's answers alike."""

MASK = "***"
_WORDS = (
    *("access_key", "access_token", "api_key", "apikey", "authorization", "connection_string", "credential"),
    *("keyfile_dict", "passphrase", "passwd", "password", "private_key", "proxies", "proxy", "secret"),
    *("service_account", "token"),
)


def is_sensitive(name: object) -> bool:
    return isinstance(name, str) and any(word in name.lower().replace("-", "_") for word in _WORDS)
