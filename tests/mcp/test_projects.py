"""On stdio, the git repository around the working folder names the scope."""

import pytest

from tests.harness.api import Api
from tests.harness.mcp import Http, stdio
from tests.harness.mcp_projects import git, repository
from tests.harness.servers import Node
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


@pytest.mark.parametrize("reach", ["store", "url"])
def test_checkouts_share_their_work_and_a_namesake_sees_only_the_default_scope(own_redis, tmp_path, reach):
    def seen_in(folder):
        with stdio(cwd=folder, **settings) as client:
            memories = client.shake_hands().tool("recall", cue="run the tests")["content"]["memories"]
            titles = [row["title"] for row in client.tool("list_thinking_sessions")["sessions"]]
            return {memory["content"] for memory in memories}, titles

    ours, theirs = repository(tmp_path / "ours" / "api"), repository(tmp_path / "theirs" / "api")
    git(tmp_path, "clone", ours, "checkout")
    everywhere, here = "Run the tests before a commit.", "Run the tests with make test."
    with Node(own_redis.url) as node, Api(node.url) as api:
        settings = {"THOUGHTLINE_URL": node.url} if reach == "url" else {"THOUGHTLINE_REDIS_URL": own_redis.url}
        api.tool("remember", content=everywhere)
        with stdio(cwd=ours, **settings) as client:
            client.shake_hands().tool("remember", content=here)
            client.think("Why is the build slow?")
        assert seen_in(tmp_path / "checkout") == ({everywhere, here}, ["Why is the build slow?"])
        assert seen_in(theirs) == ({everywhere}, [])


def test_a_pinned_scope_wins_over_the_repository(redis, api, tmp_path):
    with stdio("--scope", "pinned", cwd=repository(tmp_path), THOUGHTLINE_REDIS_URL=redis.url) as client:
        assert api.summary(client.think("Where does this go?")["sessionId"])["scope"] == "pinned"


def test_the_labels_of_a_url_go_on_each_session_that_starts_there(api):
    client = Http(api, path="/mcp?label=run:nightly&label=url:https://example.com/a,b").shake_hands()
    for thought in ("One task.", "Another task."):
        labels = api.summary(client.think(thought, 1, nextThoughtNeeded=False)["sessionId"])["labels"]
        assert labels == {"run": "nightly", "url": "https://example.com/a,b"}
    assert "KEY:VALUE" in Http(api, path="/mcp?label=nightly").post(client.message("ping")).json()["error"]["message"]
