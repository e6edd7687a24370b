"""Every setting, read once from the environment. docs/settings.md is the manual."""

import difflib
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta, inspect

from thoughtline.decoding import decode, describe, is_absent
from thoughtline.errors import Code, Failure, Problem

S = TypeVar("S", bound=msgspec.Struct)

KIB, MIB, GIB = 2**10, 2**20, 2**30
Port = Annotated[int, Meta(ge=1, le=65535)]
Positive = Annotated[int, Meta(ge=1)]

# The local store is one person's own disk. It has no other tenant to leave room for, and nobody expects it to forget.
_LOCAL_DEFAULTS = {"THOUGHTLINE_SESSION_TTL": "0", "THOUGHTLINE_TENANT_BYTES": str(GIB)}
# Without one of these, the service would seem to work while it stored plain text or let too many in.
_SAFEGUARDS = (
    "THOUGHTLINE_ENCRYPTION_KEYS",
    "THOUGHTLINE_OIDC_SCOPES",
    "THOUGHTLINE_OIDC_TENANTS",
    "THOUGHTLINE_OIDC_WRITE_SCOPE",
)
_UNITS = {"TTL": "seconds", "TIMEOUT": "seconds", "MS": "milliseconds", "BYTES": "bytes"}


def _from(*variables: str) -> Meta:
    """Names the variables of a setting that is not simply THOUGHTLINE_ and its name in capitals."""
    return Meta(extra={"variables": variables})


class Limits(msgspec.Struct, frozen=True):
    """What one tenant may use. `thoughtline tenants set` overrides these for a tenant."""

    tenant_requests_per_minute: Positive = 60_000
    person_requests_per_minute: Positive = 6_000
    session_requests_per_minute: Positive = 1_200
    max_text_bytes: Positive = 256 * KIB
    max_thoughts: Positive = 10_000
    max_branches: int = 256
    tenant_bytes: int = 128 * MIB
    reviews_per_hour: int = 600
    tenant_streams: int = 20_000
    episodic_memories: Annotated[int, _from("COGNITIVE_EPISODIC_MEMORY_SIZE")] = 10_000
    semantic_memories: Annotated[int, _from("COGNITIVE_SEMANTIC_MEMORY_SIZE")] = 5_000

    def over_quota(self) -> Failure:
        limit = f"{self.tenant_bytes} bytes (THOUGHTLINE_TENANT_BYTES)"
        return Failure(Code.QUOTA_EXCEEDED, f"This tenant may store {limit}. Delete sessions or memories to make room.")

    def check_text(self, text: str, field: str) -> None:
        # A character takes at most four bytes, so most texts need no encoding.
        if len(text) * 4 > self.max_text_bytes and len(text.encode()) > self.max_text_bytes:
            message = f"{field} is over {self.max_text_bytes} bytes (THOUGHTLINE_MAX_TEXT_BYTES). Split it up."
            raise Failure(Code.TOO_LARGE, message, field=field)


class Settings(msgspec.Struct, frozen=True):
    host: str = "127.0.0.1"
    port: Annotated[Port, _from("PORT")] = 3000
    public_url: str | None = None
    trusted_proxies: tuple[str, ...] = ()
    allowed_origins: Annotated[tuple[str, ...], _from("ALLOWED_ORIGINS")] = ()

    redis_url: str | None = None
    redis_password: str | None = None
    redis_password_file: str | None = None
    redis_timeout: Annotated[float, Meta(ge=0.1)] = 3.0
    data_dir: Annotated[str | None, _from("THOUGHTLINE_DATA_DIR", "COGNITIVE_BRAIN_DIR")] = None
    min_replicas: int | None = None
    allow_volatile_store: bool = False
    session_ttl: Annotated[int, Meta(le=100 * 365 * 86_400)] = 30 * 86_400
    feed_backlog: Positive = 50_000
    encryption_keys: tuple[str, ...] = ()

    api_keys: tuple[str, ...] = ()
    allow_anonymous: bool = False
    oidc_issuer: str | None = None
    oidc_audience: str | None = None
    oidc_client_id: str | None = None
    oidc_scopes: str | None = None
    oidc_write_scope: str | None = None
    oidc_tenants: tuple[str, ...] = ()
    tenant_claim: str | None = None
    subject_claim: str = "sub"
    operator_keys: tuple[str, ...] = ()

    limits: Limits = Limits()
    max_body_bytes: Positive = MIB
    address_requests: Positive | None = None
    address_failures: Positive = 100

    metrics_port: Port | None = None
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    access_log: bool = False

    think_mode: Annotated[
        Literal["balanced", "intuitive", "deliberative", "creative", "analytical"], _from("COGNITIVE_DEFAULT_MODE")
    ] = "balanced"
    think_emotion: Annotated[bool, _from("COGNITIVE_ENABLE_EMOTION")] = True
    think_metacognition: Annotated[bool, _from("COGNITIVE_ENABLE_METACOGNITION")] = True
    think_temperature: Annotated[float, Meta(le=2), _from("COGNITIVE_TEMPERATURE")] = 0.7
    cognitive_timeout_ms: Annotated[Positive, _from("COGNITIVE_TIMEOUT_MS")] = 30_000
    embedding_model: str = "Xenova/all-MiniLM-L6-v2"
    memory_index_bytes: Positive = 128 * MIB

    reviewer_url: str | None = None
    reviewer_model: str | None = None
    reviewer_key: str | None = None
    reviewer_timeout: Annotated[float, Meta(ge=0.1)] = 20.0

    def __repr__(self) -> str:
        return "Settings(…)"  # Several of them are secrets.


def load(environment: Mapping[str, str] = os.environ, **flags: object) -> Settings:
    """The settings in `environment`. A flag that is not `None` wins over its variable."""
    given = {name: value for name, value in flags.items() if value is not None}
    environment = {name: text for name, text in environment.items() if text.strip()}
    for name, meant in _misspellings(environment, _SAFEGUARDS):
        raise misconfigured(f"{name} is not a setting, and {meant} is not set. Rename it, or unset it.")
    if "THOUGHTLINE_REDIS_URL" not in environment:
        environment = _LOCAL_DEFAULTS | environment
    settings = _read(Settings, environment, given)
    return msgspec.structs.replace(settings, limits=_read(Limits, environment, {}))


def variables(kind: type[msgspec.Struct]) -> dict[str, tuple[str, ...]]:
    """The environment variables of each setting in `kind`."""
    return {
        field.attribute: field.extra.get("variables", (f"THOUGHTLINE_{field.attribute.upper()}",))
        for field in describe(kind)
        if not isinstance(field.type, inspect.StructType)
    }


def ignored_variables(environment: Mapping[str, str] = os.environ) -> list[str]:
    """A warning for each variable that looks like a setting, but is misspelled or has the wrong prefix."""
    known = _all_variables()
    unset = known - environment.keys()
    found = dict(_misspellings(environment, unset))
    for name in environment.keys() - known - {"HOST"}:  # Some shells set HOST.
        for meant in unset & {f"THOUGHTLINE_{name}", name.removeprefix("THOUGHTLINE_")}:
            found[name] = meant
    return [f"{name} is ignored. Did you mean {meant}?" for name, meant in sorted(found.items())]


def misconfigured(message: str) -> Failure:
    return Failure(Code.MISCONFIGURED, message)


def _all_variables() -> set[str]:
    return {name for kind in (Settings, Limits) for names in variables(kind).values() for name in names}


def _misspellings(environment: Mapping[str, str], wanted: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Pairs each unknown variable with the unset one of `wanted` that it nearly spells.

    Kubernetes sets THOUGHTLINE_SERVICE_HOST and the like, so a variable is not suspect merely for being unknown.
    """
    unset = [name for name in wanted if name not in environment]
    for name in sorted(environment.keys() - _all_variables()):
        for meant in difflib.get_close_matches(name, unset, 1, 0.9):
            yield name, meant


def _read(kind: type[S], environment: Mapping[str, str], flags: Mapping[str, object]) -> S:
    lists = {field.attribute for field in describe(kind) if isinstance(field.type, inspect.VarTupleType)}
    values: dict[str, Any] = dict(flags)
    sources = {name: f"--{name}" for name in flags}
    for name, candidates in variables(kind).items():
        for variable in candidates:
            if name not in values and (text := environment.get(variable)):
                # The decoder would take these words for a value that was left out, as it must from a model.
                if is_absent(text):
                    raise misconfigured(f"{variable} cannot be {text.strip()}. Give it a value, or leave it blank.")
                values[name] = [part for part in text.split(",") if part.strip()] if name in lists else text
                sources[name] = variable
    try:
        return decode(kind, values)
    except Failure as failure:
        problems = [_about_variable(problem, sources[str(problem.path[0])]) for problem in failure.problems]
        raise Failure.of(problems, Code.MISCONFIGURED) from None


def _about_variable(problem: Problem, variable: str) -> Problem:
    message = problem.message.replace(str(problem.path[0]), variable, 1)
    unit = _UNITS.get(variable.rpartition("_")[2])
    return Problem((), f"{message}, in {unit}" if unit else message)
