"""Names the project that a folder belongs to, from the git repository around it. That name is the inferred scope.

Checkouts of one repository get one name, and two repositories in folders of one name do not. Git's files are read
directly, since an editor may start us with no `git` on its path, and a hook has no time to spare.
"""

import configparser
import hashlib
import os
import re
from pathlib import Path
from urllib.parse import unquote

MAX_CHARACTERS = 200
MAX_HOPS = 8

_LOCAL = re.compile(r"file://|[A-Za-z]:[\\/]|[^:]*(?:/|$)")
_ADDRESS = re.compile(r"(?:[a-z+]+://(?P<host>[\w.-]+)(?::\d*)?/|(?P<alias>[\w.-]+):)(?P<path>[\w.~%+/ -]+)")
# What a host adds to a repository's address over only one of SSH and HTTPS.
_BY_PROTOCOL = re.compile(r"^(?:www|ssh|altssh)\.|(?<=dev\.azure\.com)/v3(?=/)|/_git(?=/)|\.git$")


def scope_of(folder: str | os.PathLike[str] = ".") -> str | None:
    """Such as `github.com/acme/api`, or `api-1f3a9c2e` with no remote. `None` outside a repository."""
    try:
        start = Path(folder).resolve()
        repository = next(filter(None, (_git_folder(each / ".git") for each in (start, *start.parents))), None)
        return _name(repository, MAX_HOPS) if repository else None
    except (OSError, ValueError):
        return None


def _git_folder(path: Path) -> Path | None:
    """The folder that all worktrees of a repository share. In a worktree or a submodule, `.git` is a pointer."""
    if path.is_file():
        path = path.parent / _read(path).removeprefix("gitdir:").strip()
    if not (path / "HEAD").is_file():
        return None
    return (path / _read(path / "commondir").strip()).resolve()


def _name(repository: Path, hops: int) -> str:
    config = _config(repository)
    if chosen := config.get("thoughtline", {}).get("scope"):
        return chosen[:MAX_CHARACTERS]
    remotes = {name: keys["url"] for name, keys in config.items() if name.startswith("remote ") and keys.get("url")}
    url = remotes.get('remote "origin"') or next(iter(remotes.values()), None)
    if url and not _LOCAL.match(url):
        return _of_url(url)
    checkout = repository.parent if repository.name == ".git" else repository
    if url and hops:
        source = (checkout / (unquote(url[7:]) if url.startswith("file://") else url)).resolve()
        if origin := _git_folder(source / ".git") or _git_folder(source):
            return _name(origin, hops - 1)
        checkout = source
    return _with_digest(checkout.name.removesuffix(".git"), str(checkout))


def _of_url(url: str) -> str:
    """The host and path, without any credential. An address that cannot be parsed safely shows only as a digest."""
    before, _, address = url.rpartition("@")
    scheme = before.partition("://")[0] + "://" if "://" in before else ""
    found = _ADDRESS.fullmatch(re.split(r"[?#]", scheme + address)[0].lower())
    if found is None or re.search(r"[?#]", before):
        return _with_digest("repository", url)
    path = unquote(found["path"]).strip("/")
    name = _BY_PROTOCOL.sub("", f"{found['host'] or found['alias']}/{path}")
    return name if len(name) <= MAX_CHARACTERS else _with_digest(name, name)


def _with_digest(name: str, unique: str) -> str:
    readable = re.sub(r"[^\w./-]+", "-", name)[: MAX_CHARACTERS - 9]
    return f"{readable}-{hashlib.sha256(os.fsencode(unique)).hexdigest()[:8]}"


def _config(repository: Path) -> dict[str, dict[str, str]]:
    parser = configparser.RawConfigParser(
        delimiters="=", inline_comment_prefixes=("#", ";"), strict=False, allow_no_value=True
    )
    try:
        # Git indents its keys, which `configparser` would take for the rest of a value.
        parser.read_file(line.strip() for line in _read(repository / "config").splitlines())
    except configparser.Error:
        return {}
    return {name: {key: (value or "").strip('"') for key, value in parser[name].items()} for name in parser.sections()}


def _read(file: Path) -> str:
    return file.read_text("utf-8-sig", errors="replace") if file.is_file() else ""
