"""The stored memories.

A scope's memories stand on several **shelves**, each under keys of its own: one for what is shared, one for each
person's private memories, and one for what format 1 stored. A caller is only ever handed the shelves that they may see,
so no filter can be forgotten. Nothing is added to a shelf of format 1, the only kind that an older node looks at.
"""
