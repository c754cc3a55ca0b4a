from scoutbench.tables.sql.tree import Node


def translate_call(node: Node) -> None:
    pass


def join_arrays(query: Node) -> None:
    pass
