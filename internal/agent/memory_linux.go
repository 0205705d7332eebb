package agent

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// unmapProgram lets go of the program's own pages. Starting up touches nearly all
// of them, and a running agent needs few; those come back from the page cache.
func unmapProgram() {
	program, _ := os.Executable()
	mappings, _ := os.ReadFile("/proc/self/smaps") // without it, nothing is saved
	var start, end uintptr
	for line := range strings.Lines(string(mappings)) {
		fields := strings.Fields(line)
		switch {
		case len(fields) > 4 && !strings.HasSuffix(fields[0], ":"):
			start, end = 0, 0
			if strings.HasPrefix(fields[1], "r-") && strings.HasSuffix(line, " "+program+"\n") {
				_, _ = fmt.Sscanf(fields[0], "%x-%x", &start, &end)
			}
		// A mapping that was written to, as by relocation, would lose that.
		case start < end && len(fields) > 1 && fields[0] == "Anonymous:" && fields[1] == "0":
			_, _, _ = unix.Syscall(unix.SYS_MADVISE, start, end-start, unix.MADV_DONTNEED)
		}
	}
}
