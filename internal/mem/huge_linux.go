package mem

import "golang.org/x/sys/unix"

func askForHugePages(slab []byte) {
	_ = unix.Madvise(slab, unix.MADV_HUGEPAGE) // a refusal costs only speed
}
