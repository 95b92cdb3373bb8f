package mem

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

func mapSlab(size int) ([]byte, error) {
	address, err := windows.VirtualAlloc(0, uintptr(size), windows.MEM_RESERVE|windows.MEM_COMMIT, windows.PAGE_READWRITE)
	if err != nil {
		return nil, err
	}
	return unsafe.Slice((*byte)(unsafe.Add(nil, address)), size), nil
}

func unmapSlab(slab []byte) error {
	return windows.VirtualFree(uintptr(unsafe.Pointer(unsafe.SliceData(slab))), 0, windows.MEM_RELEASE)
}
