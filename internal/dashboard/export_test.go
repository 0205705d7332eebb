package dashboard

import "time"

// KeepPagesOver sets how slow a page must be to be kept.
func (s *Server) KeepPagesOver(slow time.Duration) { s.slowPage = slow }
