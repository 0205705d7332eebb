package dashboard

import "context"

func fillTwitch(context.Context, *view) {}
