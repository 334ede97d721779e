"""The stages over gRPC: messages, servers and clients. Never imports torch itself."""
