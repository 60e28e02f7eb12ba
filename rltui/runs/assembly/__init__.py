"""Stage 3: a run is made from the files of one launch. `assemble.Assembler` is the way in."""
