package twitch

// Tests divide their few samples into parts as reports do millions.
func init() { partSamples = 200 }
