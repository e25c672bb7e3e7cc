"""The type stubs of the unavez model checker are in `typings`. The checker is the `unavez` command."""
