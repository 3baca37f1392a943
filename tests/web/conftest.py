from fixtures.serving import serve

__all__ = ["serve"]
