"""The workbench's panels. Each takes a workbench, or opens the nearest one, and shows itself."""
