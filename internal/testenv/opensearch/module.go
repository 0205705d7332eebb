package opensearch

import (
	"context"
	"path/filepath"
)

// ModuleDir returns the folder of one of OpenSearch's modules, installing OpenSearch on first use.
func ModuleDir(ctx context.Context, module string) (string, error) {
	prefix, err := condaPrefix(ctx)
	return filepath.Join(homeIn(prefix), "modules", module), err
}
