package testenv

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
)

// Postgres starts a PostgreSQL server for one test, and returns its connection string, which holds a password.
func Postgres(t testing.TB) string {
	t.Helper()
	const password = "pg-secret-of-the-test"
	dir, port := PublicDir(t), strconv.Itoa(FreePort(t))
	data, passwordFile := filepath.Join(dir, "data"), filepath.Join(dir, "password")
	if err := os.WriteFile(passwordFile, []byte(password), 0o644); err != nil {
		t.Fatal(err)
	}
	if said, err := postgresCommand(t, dir, "initdb", "-D", data, "-U", "test", "-A", "password", "--pwfile", passwordFile, "-E", "UTF8", "--no-locale", "--no-sync").CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, said)
	}
	server := postgresCommand(t, dir, "postgres", "-D", data, "-h", "127.0.0.1", "-p", port, "-k", "", "-F")
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = server.Process.Signal(syscall.SIGQUIT)
		_ = server.Wait()
	})
	address := fmt.Sprintf("postgres://test:%s@127.0.0.1:%s/postgres?sslmode=disable", password, port)
	Eventually(t, "PostgreSQL", func() bool {
		conn, err := pgconn.Connect(context.Background(), address)
		return err == nil && conn.Close(context.Background()) == nil
	})
	return address
}

// postgresCommand finds a program where Debian hides it, and gives up root, which PostgreSQL refuses.
func postgresCommand(t testing.TB, dir, name string, args ...string) *exec.Cmd {
	t.Helper()
	if found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/" + name); len(found) > 0 {
		name = found[len(found)-1]
	}
	command := exec.Command(Program(t, name), args...)
	command.Dir = dir
	if nobody, err := user.Lookup("nobody"); err == nil && os.Geteuid() == 0 {
		uid, _ := strconv.ParseUint(nobody.Uid, 10, 32)
		gid, _ := strconv.ParseUint(nobody.Gid, 10, 32)
		command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}}
	}
	return command
}
