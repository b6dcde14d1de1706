package repo

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"io"
	"sync"
)

// A batch's events are so alike that they shrink to under a tenth. They are stored as MySQL's
// COMPRESS would, a length and then zlib, so that UNCOMPRESS shows them.
const lengthBytes = 4

// compressors are kept because each has a megabyte of tables.
var compressors = sync.Pool{New: func() any {
	w, _ := zlib.NewWriterLevel(nil, zlib.BestSpeed) // only a bad level fails
	return w
}}

func compress(text []byte) ([]byte, error) {
	stored := bytes.NewBuffer(binary.LittleEndian.AppendUint32(nil, uint32(len(text))))
	w := compressors.Get().(*zlib.Writer)
	defer compressors.Put(w)
	w.Reset(stored)
	_, err := w.Write(text)
	err = errors.Join(err, w.Close())
	return stored.Bytes(), err
}

func uncompress(stored []byte) ([]byte, error) {
	r, err := zlib.NewReader(bytes.NewReader(stored[min(lengthBytes, len(stored)):]))
	if err != nil {
		return nil, err
	}
	text := make([]byte, binary.LittleEndian.Uint32(stored))
	_, err = io.ReadFull(r, text)
	return text, err
}
