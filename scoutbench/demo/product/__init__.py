"""A seeded, synthetic SaaS product with planted incidents and decoys. None of it is real."""

from scoutbench.demo.product.product import Product, generate
from scoutbench.demo.product.shape import Shape
from scoutbench.demo.product.truth import DECOYS, FLEET_KINDS, INCIDENTS, Planted

__all__ = ["DECOYS", "FLEET_KINDS", "INCIDENTS", "Planted", "Product", "Shape", "generate"]
