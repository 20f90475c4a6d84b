from go_cache import warm_go  # noqa: F401
