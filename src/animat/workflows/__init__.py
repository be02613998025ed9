"""The public verbs, composed from the layers below."""
