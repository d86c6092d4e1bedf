"""A radix tree of computed prefixes, under a memory cap.

Each node holds the keys and values of its own tokens, so a prefix that many prompts share is stored
once and can be resumed at any token. A recurrent layer's state cannot be cut like that: it is kept
whole, as a checkpoint at a node's end, and a model that has one resumes only there.
"""

from collections import OrderedDict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from tallgrass_server.engines.contract import Tokens, matching_length
from tallgrass_server.engines.prefill.spans import Checkpoint, Span, cut, join


@dataclass(eq=False)
class _Node:
    tokens: Tokens
    span: Span
    parent: "_Node | None" = None
    # The same for the nodes that one was split into. Their spans are views of its memory.
    origin: object = field(default_factory=object)
    checkpoint: Checkpoint | None = None
    children: dict[int, "_Node"] = field(default_factory=dict)

    @property
    def nbytes(self) -> int:
        return self.span.nbytes + (self.checkpoint.nbytes if self.checkpoint else 0)


@dataclass(frozen=True)
class Hit:
    """A lookup's result: `seen` tokens were met before, and the first `length` can be resumed."""

    seen: int
    length: int
    spans: list[Span]
    checkpoint: Checkpoint | None


class PrefixCache:
    """Computed prefixes, in a tree for each salt. The trees share only the memory cap."""

    def __init__(self, max_bytes: int) -> None:
        self._max_bytes = max_bytes
        self._roots: dict[str, _Node] = {}
        # Least recently used first. A node always stands before its parent, so the first is a leaf.
        self._nodes: OrderedDict[_Node, None] = OrderedDict()
        self.nbytes = 0

    def find(self, salt: str, tokens: Tokens, *, recurrent: bool) -> Hit:
        path = list(self._walk(salt, tokens))
        self._touch([node for node, _ in path])
        seen = sum(matched for _, matched in path)
        if recurrent:
            while path and not (path[-1][0].checkpoint and path[-1][1] == len(path[-1][0].tokens)):
                path.pop()
        spans = [node.span.view(0, matched) for node, matched in path]
        checkpoint = path[-1][0].checkpoint if path else None
        return Hit(seen, sum(matched for _, matched in path), spans, checkpoint)

    def add(
        self,
        salt: str,
        tokens: Tokens,
        spans: Sequence[Span],
        checkpoint: Callable[[], Checkpoint] | None = None,
    ) -> None:
        """Keep what is new in the spans of these tokens, which must never be written to again."""
        if not self._max_bytes:
            return
        path = [self._split(node, matched) for node, matched in list(self._walk(salt, tokens))]
        known = sum(len(node.tokens) for node in path)
        if known < len(tokens):
            empty = type(spans[0])([])
            parent = path[-1] if path else self._roots.setdefault(salt, _Node((), empty))
            leaf = _Node(tokens[known:], join(cut(spans, known, len(tokens))).compact(), parent)
            parent.children[leaf.tokens[0]] = leaf
            self.nbytes += leaf.nbytes
            path.append(leaf)
        if checkpoint and path[-1].checkpoint is None:
            path[-1].checkpoint = checkpoint()
            self.nbytes += path[-1].checkpoint.nbytes
        self._touch(path)
        self._evict()

    def _evict(self) -> None:
        bereft: list[_Node] = []
        while self.nbytes > self._max_bytes:
            oldest, _ = self._nodes.popitem(last=False)
            assert oldest.parent
            del oldest.parent.children[oldest.tokens[0]]
            self.nbytes -= oldest.nbytes
            node = oldest
            while node.parent and node.parent.origin is oldest.origin:
                bereft.append(node := node.parent)
        # Only now is a copy needed, to free the memory that these shared with the evicted.
        for node in bereft:
            if node in self._nodes:
                node.span = node.span.compact()

    def _walk(self, salt: str, tokens: Tokens) -> Iterator[tuple[_Node, int]]:
        """The nodes along these tokens, each with how many of its own tokens match."""
        node, start = self._roots.get(salt), 0
        while node and start < len(tokens) and (child := node.children.get(tokens[start])):
            matched = matching_length(child.tokens, tokens[start : start + len(child.tokens)])
            yield child, matched
            if matched < len(child.tokens):
                return
            node, start = child, start + matched

    def _split(self, node: _Node, length: int) -> _Node:
        """Give the node that ends `length` tokens into this one."""
        if length == len(node.tokens):
            return node
        assert node.parent
        head = _Node(node.tokens[:length], node.span.view(0, length), node.parent, node.origin)
        node.parent.children[head.tokens[0]] = head
        node.span = node.span.view(length, len(node.tokens))
        node.tokens, node.parent = node.tokens[length:], head
        head.children[node.tokens[0]] = node
        return head

    def _touch(self, path: list[_Node]) -> None:
        for node in reversed(path):
            self._nodes[node] = None
            self._nodes.move_to_end(node)
