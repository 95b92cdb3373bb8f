//go:build unix

package mem

import "golang.org/x/sys/unix"

func mapSlab(size int) ([]byte, error) {
	slab, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err == nil {
		askForHugePages(slab)
	}
	return slab, err
}

func unmapSlab(slab []byte) error { return unix.Munmap(slab) }
