package reports

import "context"

type maxBucketsKey struct{}

// WithMaxBuckets returns a context in which a report with more than n periods or rows is refused.
func WithMaxBuckets(ctx context.Context, n int) context.Context {
	return context.WithValue(ctx, maxBucketsKey{}, n)
}

// checkBuckets refuses a number of periods or rows that is over the context's limit, if it has one.
func checkBuckets(ctx context.Context, n int, what string) error {
	if most, limited := ctx.Value(maxBucketsKey{}).(int); limited && n > most {
		return usagef("the result has over %d %s, which is this server's limit; narrow it with --top, --where, --from or a longer --every", most, what)
	}
	return nil
}
