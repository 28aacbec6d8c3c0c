// Package storetest owns the contract that every [storage.Store] must meet.
package storetest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/iotest"

	"tarn/storage"
)

// largeBytes takes several parts of an upload.
const largeBytes = 17<<20 + 5

type subject struct {
	*testing.T
	store storage.Store
	dir   storage.Location
}

// Run checks a store, in a folder that is empty.
func Run(t *testing.T, store storage.Store, dir storage.Location) {
	for name, check := range map[string]func(subject){
		"missing": subject.missing, "names": subject.names, "modes": subject.modes, "race": subject.race, "large": subject.large,
		"broken": subject.broken, "folders": subject.folders, "adopt": subject.adopt,
	} {
		t.Run(name, func(t *testing.T) { check(subject{t, store, dir.Child(name)}) })
	}
}

func (s subject) is(err, want error) {
	s.Helper()
	if !errors.Is(err, want) {
		s.Fatalf("got the error %v (%v), want %v", err, errors.Unwrap(err), want)
	}
}

func (s subject) put(name, content string, mode storage.PutMode) error {
	return s.store.Put(s.Context(), s.dir.Child(name), strings.NewReader(content), mode)
}

func (s subject) holds(name, want string) {
	s.Helper()
	got, err := storage.ReadFile(s.Context(), s.store, s.dir.Child(name))
	s.is(err, nil)
	entry, err := s.store.Stat(s.Context(), s.dir.Child(name))
	s.is(err, nil)
	if string(got) != want || entry.Size != int64(len(want)) || entry.IsDir || entry.Modified.IsZero() {
		s.Fatalf("%s holds %.40q as %+v, want %.40q", name, got, entry, want)
	}
}

func (s subject) lists(dir storage.Location, want ...string) {
	s.Helper()
	s.listsAfter(dir, "", want...)
}

func (s subject) listsAfter(dir storage.Location, after string, want ...string) {
	s.Helper()
	entries, err := s.store.ListAfter(s.Context(), dir, after)
	s.is(err, nil)
	var got []string
	for _, entry := range entries {
		got = append(got, entry.Location.Name()+map[bool]string{true: "/"}[entry.IsDir])
	}
	if !slices.Equal(got, want) {
		s.Fatalf("%s lists %q, want %q", dir, got, want)
	}
}

func (s subject) missing() {
	_, err := s.store.Open(s.Context(), s.dir.Child("none"))
	s.is(err, fs.ErrNotExist)
	_, err = s.store.Stat(s.Context(), s.dir.Child("none"))
	s.is(err, fs.ErrNotExist)
	s.is(s.store.Delete(s.Context(), s.dir.Child("none")), nil)
	s.is(s.store.DeleteFile(s.Context(), s.dir.Child("none")), nil)
	s.lists(s.dir)
}

func (s subject) names() {
	names := []string{"100%", "a b", "a%20b", "a+b", "k=v&x", "q?#", "x'\"<>", "é東"}
	for _, name := range names {
		s.is(s.put(name, name, storage.IfAbsent), nil)
	}
	for _, name := range names {
		s.holds(name, name)
	}
	s.lists(s.dir, names...)
	s.is(s.store.Delete(s.Context(), s.dir), nil)
	s.lists(s.dir)
}

func (s subject) modes() {
	s.is(s.put("file", "first", storage.IfAbsent), nil)
	s.is(s.put("file", "second", storage.IfAbsent), fs.ErrExist)
	s.holds("file", "first")
	s.is(s.put("file", "", storage.Overwrite), nil)
	s.holds("file", "")
}

func (s subject) race() {
	outcomes := make([]error, 4)
	var writers sync.WaitGroup
	for i := range outcomes {
		writers.Go(func() { outcomes[i] = s.put("commit", fmt.Sprint(i), storage.IfAbsent) })
	}
	writers.Wait()
	winner := slices.Index(outcomes, nil)
	for i, err := range outcomes {
		if i != winner {
			s.is(err, fs.ErrExist)
		}
	}
	s.holds("commit", fmt.Sprint(winner))
}

func (s subject) large() {
	content := make([]byte, largeBytes)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content) // it never fails
	file := s.dir.Child("file")
	s.is(s.store.Put(s.Context(), file, io.MultiReader(bytes.NewReader(content)), storage.IfAbsent), nil)
	s.is(s.store.Put(s.Context(), file, bytes.NewReader(content[1:]), storage.IfAbsent), fs.ErrExist)
	s.holds("file", string(content))
	opened, err := s.store.Open(s.Context(), file)
	s.is(err, nil)
	defer opened.Close()
	for _, seek := range [][3]int64{{-8, io.SeekEnd, largeBytes - 8}, {9 << 20, io.SeekStart, 9 << 20}, {-9, io.SeekCurrent, 9<<20 - 1}, {0, io.SeekStart, 0}} {
		at, err := opened.Seek(seek[0], int(seek[1]))
		s.is(err, nil)
		got := make([]byte, 8)
		if _, err = io.ReadFull(opened, got); err != nil || at != seek[2] || !bytes.Equal(got, content[at:at+8]) {
			s.Fatalf("the seek %v led to %d and read %x (%v)", seek, at, got, err)
		}
	}
}

// broken is an upload whose sender goes away.
func (s subject) broken() {
	s.is(s.put("file", "whole", storage.IfAbsent), nil)
	for _, size := range []int{10, largeBytes} {
		content := io.MultiReader(bytes.NewReader(make([]byte, size)), iotest.ErrReader(io.ErrUnexpectedEOF))
		s.is(s.store.Put(s.Context(), s.dir.Child("file"), content, storage.Overwrite), io.ErrUnexpectedEOF)
		s.holds("file", "whole")
		s.lists(s.dir, "file")
	}
}

func (s subject) folders() {
	for _, name := range []string{"t/a", "t/deep/b", "t2/c", "t.txt"} {
		s.is(s.put(name, name, storage.IfAbsent), nil)
	}
	for range 2 {
		s.is(s.store.MakeDir(s.Context(), s.dir.Child("t", "empty")), nil)
	}
	s.lists(s.dir, "t/", "t.txt", "t2/")
	s.lists(s.dir.Child("t"), "a", "deep/", "empty/")
	s.lists(s.dir.Child("t", "empty"))
	s.listsAfter(s.dir, "t", "t.txt", "t2/")
	s.listsAfter(s.dir.Child("t"), "de", "deep/", "empty/")
	s.listsAfter(s.dir.Child("t"), "f")
	for _, folder := range []string{"t", "t/empty"} {
		if entry, err := s.store.Stat(s.Context(), s.dir.Child(folder)); err != nil || !entry.IsDir {
			s.Fatalf("the folder %s is %+v (%v)", folder, entry, err)
		}
		_, err := s.store.Open(s.Context(), s.dir.Child(folder))
		s.is(err, fs.ErrNotExist)
	}
	s.is(s.store.Delete(s.Context(), s.dir.Child("t")), nil)
	s.lists(s.dir, "t.txt", "t2/")
	s.is(s.store.DeleteFile(s.Context(), s.dir.Child("t.txt")), nil)
	s.lists(s.dir, "t2/")
}

func (s subject) adopt() {
	path := filepath.Join(s.TempDir(), "part")
	s.is(os.WriteFile(path, []byte("rows"), 0o600), nil)
	s.is(s.store.Adopt(s.Context(), path, s.dir.Child("new", "part")), nil)
	s.holds("new/part", "rows")
	_, err := os.Stat(path)
	s.is(err, fs.ErrNotExist)
}
