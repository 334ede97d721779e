"""The alignment stage: a query in, its homologues out."""
