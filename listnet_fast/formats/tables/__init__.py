"""Tables, and records with arrays of candidates, whose columns `--field` names.

`format` recognises them, and imports no library. A `Table` then gives Arrow batches, from which
`reading` takes the named columns into a `Store`. A `TableSource` reads its lists from there, and
`writing` goes through the table once more to write its records with the choice marked.
"""
