"""What is stored about who may come in: API keys, tenants and rate limits."""
