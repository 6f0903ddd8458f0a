package source

import (
	"bytes"
	"compress/zlib"
	"crypto/ed25519"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"
	gitssh "github.com/go-git/go-git/v5/plumbing/transport/ssh"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
	"golang.org/x/crypto/ssh/knownhosts"

	"remit/gateway/policy"
)

// A gitHost serves one repository with git's own backend, to those who have the token.
type gitHost struct {
	*httptest.Server
	downloads atomic.Int32
}

func host(t *testing.T, repo repository) *gitHost {
	program, err := exec.LookPath("git")
	ok(t, err)
	backend := &cgi.Handler{
		Path: program, Args: []string{"http-backend"},
		Env: append([]string{"GIT_PROJECT_ROOT=" + repo.dir, "GIT_HTTP_EXPORT_ALL=1"}, gitEnv...),
	}
	h := &gitHost{}
	h.Server = listen(t, func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != token {
			http.Error(w, "wrong password: "+r.Header.Get("Authorization"), http.StatusUnauthorized)
			return
		}
		if r.Method == http.MethodPost {
			h.downloads.Add(1)
		}
		backend.ServeHTTP(w, r)
	})
	return h
}

func TestUnmovedRefIsDownloadedOnce(t *testing.T) {
	t.Parallel()
	repo := newRepository(t)
	want := Content{Files: sample("a"), Version: repo.commit(sample("a"))}
	repo.git("tag", "--annotate", "--message=release", "v1")
	for _, ref := range []string{"main", "v1", want.Version[:8]} {
		h := host(t, repo)
		s := open(t, "git+"+h.URL+"#"+ref, Options{Token: token})
		wantContent(t, s, want)
		wantContent(t, s, want)
		compare(t, 1, h.downloads.Load())
	}
}

func TestGitCredentialsStayWithTheirHost(t *testing.T) {
	t.Parallel()
	repo := newRepository(t)
	want := Content{Files: sample("a"), Version: repo.commit(sample("a"))}
	h := host(t, repo)
	wantContent(t, open(t, "git+"+strings.Replace(h.URL, "//", "//ops:"+token+"@", 1), Options{}), want)

	message := wantRefusal(t, open(t, "git+"+h.URL, Options{Token: "hunter2"}), "authentication required")
	compare(t, "git+"+h.URL+": authentication required", message)

	moved := listen(t, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, h.URL+r.URL.String(), http.StatusFound)
	})
	wantRefusal(t, open(t, "git+"+moved.URL, Options{Token: token}), "authentication required")
}

func TestPackIsMeasuredBeforeItIsInflated(t *testing.T) {
	// onePack begins a pack whose only object claims a size.
	onePack := func(kind plumbing.ObjectType, size uint64, content []byte) io.Reader {
		pack := bytes.NewBufferString("PACK\x00\x00\x00\x02\x00\x00\x00\x01")
		pack.Write(binary.AppendUvarint([]byte{0x80 | byte(kind)<<4 | byte(size&15)}, size>>4))
		if kind == plumbing.REFDeltaObject {
			pack.Write(plumbing.ZeroHash[:])
		}
		deflated := zlib.NewWriter(pack)
		_, err := deflated.Write(content)
		ok(t, errors.Join(err, deflated.Close()))
		return pack
	}
	delta := binary.AppendUvarint([]byte{1}, maxPack+1)
	for name, pack := range map[string]io.Reader{
		"large file":  onePack(plumbing.BlobObject, maxPack+1, nil),
		"large delta": onePack(plumbing.REFDeltaObject, uint64(len(delta)), delta),
	} {
		if err := measurePack(pack); !errors.Is(err, policy.ErrTooLarge) {
			t.Errorf("%s: got %v, want it too large", name, err)
		}
	}
	wantError(t, measurePack(onePack(plumbing.BlobObject, 1, make([]byte, 1000))), "exceeds declared size")
}

func TestGitOverSSHUsesTheAgentAndKnownHosts(t *testing.T) {
	repo := newRepository(t)
	want := Content{Files: sample("a"), Version: repo.commit(sample("a"))}
	_, key, err := ed25519.GenerateKey(nil)
	ok(t, err)
	signer, err := ssh.NewSignerFromKey(key)
	ok(t, err)

	dir, keyring := t.TempDir(), agent.NewKeyring()
	ok(t, keyring.Add(agent.AddedKey{PrivateKey: key}))
	hungUp := make(chan error, 10)
	t.Setenv("SSH_AUTH_SOCK", acceptAll(t, "unix", filepath.Join(dir, "a"), func(c net.Conn) { hungUp <- agent.ServeAgent(keyring, c) }))
	t.Setenv("SSH_KNOWN_HOSTS", filepath.Join(dir, "known_hosts"))
	gitssh.DefaultSSHConfig = nil // or the user's own settings would apply

	address := acceptAll(t, "tcp", "127.0.0.1:0", func(c net.Conn) { serveSSH(c, signer, repo) })
	s := open(t, "git+ssh://git@"+address+"/app.git#main", Options{})
	writeFiles(t, dir, policy.Files{"known_hosts": nil})
	wantRefusal(t, s, "key is unknown")
	wantError(t, receive(t, hungUp), "EOF")

	writeFiles(t, dir, policy.Files{"known_hosts": []byte(knownhosts.Line([]string{address}, signer.PublicKey()))})
	wantContent(t, s, want)
	wantContent(t, s, want)
}

func acceptAll(t *testing.T, network, address string, handle func(net.Conn)) string {
	listener, err := net.Listen(network, address)
	ok(t, err)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				defer conn.Close()
				handle(conn)
			}()
		}
	}()
	return listener.Addr().String()
}

// serveSSH runs git upload-pack for a client that has the host's own key. A
// failure here shows as the client's.
func serveSSH(conn net.Conn, key ssh.Signer, repo repository) {
	config := &ssh.ServerConfig{PublicKeyCallback: func(_ ssh.ConnMetadata, offered ssh.PublicKey) (*ssh.Permissions, error) {
		if !bytes.Equal(offered.Marshal(), key.PublicKey().Marshal()) {
			return nil, errors.New("unknown key")
		}
		return &ssh.Permissions{}, nil
	}}
	config.AddHostKey(key)
	_, channels, _, err := ssh.NewServerConn(conn, config)
	if err != nil {
		return
	}
	for offer := range channels {
		channel, requests, err := offer.Accept()
		if err != nil || (<-requests).Reply(true, nil) != nil {
			return
		}
		cmd := exec.Command("git", "upload-pack", repo.dir)
		cmd.Env, cmd.Stdin, cmd.Stdout = gitEnv, channel, channel
		if cmd.Run() != nil {
			return
		}
		channel.Close()
	}
}
