"""What is stored about who may come in, and what they did: API keys, tenants, rate limits and the audit trail."""
