package cli

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestCompletionOffersTheOptionsThatAreDocumented(t *testing.T) {
	page, err := os.ReadFile("../../../docs/files.md")
	require.NoError(t, err)
	documented := []string{"format", "sheet", "range"} // these are in other tables

	for _, row := range regexp.MustCompile(`(?m)^\| (.*) \| (?:both|reading|writing) \|`).FindAllStringSubmatch(string(page), -1) {
		documented = append(documented, strings.Split(strings.ReplaceAll(row[1], "`", ""), ", ")...)
	}
	require.ElementsMatch(t, documented, optionNames)
}
