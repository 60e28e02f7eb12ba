"""What any text log holds, whatever its shape: lines, printed values, command lines, bars and endings."""
