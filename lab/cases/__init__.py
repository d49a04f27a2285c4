"""The cases. An id is FAMILY/NAME, and the tables under src/targets/ cite it."""

from ..clients import Client, Sdk
from . import configs, declarations, schemas, servers, transports
from .case import Case


def for_client(client: Client) -> list[Case]:
    cases = [*schemas.cases(), *declarations.cases()]
    # The provider changes only what happens to a declaration.
    is_another_provider = client.id in ("copilot-cli+anthropic", "opencode+openai", "opencode+gemini")
    if not is_another_provider:
        # How long an SDK waits is up to the program that uses it.
        cases += [case for case in servers.cases() if not (case.is_slow and isinstance(client, Sdk))]
        cases += transports.cases()
        cases += transports.logins() if isinstance(client, Sdk) else configs.cases(client)
    assert len({case.id for case in cases}) == len(cases), "two cases have one id"
    return cases
