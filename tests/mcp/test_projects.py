"""On stdio, the git repository around the working folder names the scope."""

import pytest

from tests.harness.mcp_projects import git, repository
from thoughtline.project import scope_of


@pytest.mark.parametrize(
    "url",
    [
        "https://github.com/acme/api",
        "https://GitHub.com/Acme/API.git/",
        "git@github.com:acme/api.git",
        "ssh://git@ssh.github.com:443/acme/api.git",
        "https://ada:s3cret@github.com/acme/api.git",
        "https://ada@example.com:s3/cr@et@github.com/acme/api.git",
        "https://s3cret@github.com/acme/api.git?token=s3cret",
    ],
)
def test_every_address_of_one_repository_gives_one_readable_name(tmp_path, url):
    assert scope_of(repository(tmp_path / "anywhere", url)) == "github.com/acme/api"


def test_azure_devops_has_one_name_over_ssh_and_https(tmp_path):
    over_ssh = repository(tmp_path / "a", "git@ssh.dev.azure.com:v3/acme/shop/api")
    assert scope_of(over_ssh) == scope_of(repository(tmp_path / "b", "https://acme@dev.azure.com/acme/shop/_git/api"))


@pytest.mark.parametrize(
    "url", ["https://host/api?token=a@s3cret:b", "https://ada:s3cret#@host/api", "ext::sh -c s3cret", "h:" + "x" * 300]
)
def test_an_odd_address_gives_a_valid_name_with_no_credential(tmp_path, url):
    name = scope_of(repository(tmp_path, url))
    assert 0 < len(name) <= 200
    assert "s3cret" not in name


def test_clones_worktrees_and_subfolders_share_the_name_of_a_repository_with_no_remote(tmp_path):
    first = repository(tmp_path / "api")
    git(tmp_path, "clone", first, "clone")
    git(tmp_path, "clone", (tmp_path / "clone").as_uri(), "clone of a clone")
    git(first, "worktree", "add", tmp_path / "worktree")
    (first / "src").mkdir()
    (name,) = {scope_of(tmp_path / each) for each in ("api", "api/src", "clone", "clone of a clone", "worktree")}
    assert name.startswith("api-")


def test_repositories_of_one_name_differ(tmp_path):
    urls = (None, None, "git@github.com:acme/api", "git@github.com:other/api", "git@gitlab.com:acme/api")
    assert len({scope_of(repository(tmp_path / str(at) / "api", url)) for at, url in enumerate(urls)}) == len(urls)


def test_a_repository_can_choose_its_name(tmp_path):
    git(repository(tmp_path, "git@github.com:acme/api"), "config", "thoughtline.scope", "Old Name")
    assert scope_of(tmp_path) == "Old Name"


def test_a_folder_outside_a_repository_has_none_and_a_damaged_repository_is_no_failure(tmp_path):
    assert scope_of(tmp_path) is None
    (repository(tmp_path / "api") / ".git" / "config").write_bytes(b"\xff not a section")
    assert scope_of(tmp_path / "api").startswith("api-")
    (tmp_path / ".git").write_bytes(b"gitdir: \0nowhere")
    assert scope_of(tmp_path) is None
