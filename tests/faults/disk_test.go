//go:build stores

package faults_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

const diskRoom = "size=2g,nr_inodes=1m"

// disk is a tmpfs, which becomes full by shrinking.
type disk struct {
	t   *testing.T
	dir string
}

func newDisk(t *testing.T, parent, name string) disk {
	d := disk{t, filepath.Join(parent, name)}
	must(t, os.Mkdir(d.dir, 0o700))
	if err := syscall.Mount("tmpfs", d.dir, "tmpfs", 0, diskRoom+",mode=700"); err != nil {
		t.Fatalf("mount a tmpfs, as make faults allows: %v", err)
	}
	t.Cleanup(func() { must(t, syscall.Unmount(d.dir, syscall.MNT_DETACH)) })
	return d
}

// fill leaves no room for more content or, with names, for more files and folders either.
func (d disk) fill(names bool) {
	for {
		var usage syscall.Statfs_t
		must(d.t, syscall.Statfs(d.dir, &usage))
		limits := fmt.Sprint("nr_blocks=", max(usage.Blocks-usage.Bfree, 1)) // zero is no limit
		if names {
			limits += fmt.Sprint(",nr_inodes=", usage.Files-usage.Ffree)
		}
		if err := d.resize(limits); !errors.Is(err, syscall.EINVAL) { // or else more was written meanwhile
			must(d.t, err)
			return
		}
	}
}

func (d disk) free() { must(d.t, d.resize(diskRoom)) }

func (d disk) resize(limits string) error {
	return syscall.Mount("tmpfs", d.dir, "tmpfs", syscall.MS_REMOUNT, limits)
}
