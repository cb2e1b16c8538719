"""How a person proves to the server who they are."""

TOKEN_HEADER = "X-Dagpod-Token"  # The API server's proxy takes Authorization for itself.
CSRF_HEADER = "X-Dagpod-Csrf"

# Someone with a client certificate asks for a token of the first of these service accounts that they may,
# with this audience. The accounts have no rights of their own.
STAND_INS = ("dagpod-editor", "dagpod-viewer")
STAND_IN_AUDIENCE = "dagpod.dev/user"
