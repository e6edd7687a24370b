"""Data for the operations to work on."""

from collections.abc import Sequence

from benchmarks.rig.appends import NEW_SESSION
from benchmarks.rig.connection import Connection
from benchmarks.rig.load import Load
from benchmarks.rig.texts import thought, thoughts
from tests.harness.servers import Server

SIDE_BRANCH = "aside"
RARE_WORD = "zeppelin"


def session(connection: Connection, length: int, texts: Sequence[str] = ()) -> str:
    """A new session whose last five thoughts are on `SIDE_BRANCH`."""
    texts = texts or thoughts()
    id: str = connection.post("/api/sessions", thought(1, texts[0]))["sessionId"]
    for number in range(2, length + 1):
        aside = {"branchId": SIDE_BRANCH, "branchFromThought": length - 5} if number > length - 5 else {}
        connection.post(f"/api/sessions/{id}/thoughts", thought(number, texts[number % len(texts)]) | aside)
    return id


def tenant(node: Server, sessions: int) -> None:
    """About that many sessions of one thought. Only the oldest holds `RARE_WORD`, and only it is completed."""
    with Connection(node.port) as connection:
        connection.post("/api/sessions", thought(1, f"Where does the {RARE_WORD} land?") | {"nextThoughtNeeded": False})
    Load(node, [NEW_SESSION]).fill(sessions - 1, connections=64 if sessions > 1000 else 1)
