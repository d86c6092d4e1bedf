"""Who used the GPU when, and what that cost. docs/cost.md defines the figures."""
