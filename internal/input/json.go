package input

// CountValues is about the number of values in a JSON text: it counts the commas between them. A value
// of two bytes can take hundreds once it is decoded, so a limit on bytes alone does not bound memory.
func CountValues(text []byte) int {
	count := 0
	inString := false
	for i := 0; i < len(text); i++ {
		switch {
		case text[i] == '\\':
			i++
		case text[i] == '"':
			inString = !inString
		case text[i] == ',' && !inString:
			count++
		}
	}
	return count
}
