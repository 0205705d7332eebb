// Command generate writes the reference and the JSON Schema into ./docs.
package main

import (
	"log"
	"os"
	"path/filepath"

	_ "earshot/filters/all"
	_ "earshot/inputs/all"
	"earshot/internal/reference"
	_ "earshot/outputs/all"
)

func main() {
	files, err := reference.Files()
	if err != nil {
		log.Fatal(err)
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join("docs", name), content, 0o644); err != nil {
			log.Fatal(err)
		}
	}
}
