"""M2Track: masks to a lineage."""
