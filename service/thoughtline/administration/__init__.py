"""What an operator does: each operation once, for the commands and the routes under /api/admin alike.

An operation takes the service, and the operator's identity for the audit trail.
"""
