"""Clean input is decoded in C. That shortcut must never change a result."""

import json

from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import astuple

from thoughtline.decoding import decode, decode_json
from thoughtline.errors import Failure
from thoughtline.thinking.thought import Thought

TEXT = st.sampled_from(
    ["", " ", "a", " a", "a\n", "a\nb", "null", "NONE", "none\n", "nulls", "main", "\x1f", "x" * 101]
)
COUNT = st.sampled_from([None, -1, 0, 1, 2, 2**53 - 1, 2**53, 2.0, True])
FLAG = st.sampled_from([None, True, False, 1])
ARGUMENTS = st.fixed_dictionaries(
    {"thought": TEXT},
    optional={
        **dict.fromkeys(["thoughtNumber", "totalThoughts", "revisesThought", "branchFromThought"], COUNT),
        **dict.fromkeys(["nextThoughtNeeded", "isRevision", "needsMoreThoughts"], FLAG),
        **dict.fromkeys(["branchId", "sessionId"], TEXT | st.none()),
    },
)


def outcome(read, value):
    try:
        return repr(astuple(read(Thought, value))[: len(Thought.__struct_fields__)])
    except Failure as failure:
        return failure.message


@given(ARGUMENTS)
@settings(max_examples=1000)
def test_an_unknown_field_forces_the_forgiving_path_and_changes_nothing(arguments):
    forgiven = outcome(decode, {**arguments, "unknown": 1})
    assert outcome(decode, arguments) == outcome(decode_json, json.dumps(arguments).encode()) == forgiven
