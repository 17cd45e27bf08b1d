"""The checks that a recording is put through, one kind of fault a module."""
