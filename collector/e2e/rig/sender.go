package rig

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"

	"go.opentelemetry.io/collector/pdata/plog/plogotlp"
	"go.opentelemetry.io/collector/pdata/pmetric/pmetricotlp"
	"go.opentelemetry.io/collector/pdata/ptrace/ptraceotlp"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	grpcgzip "google.golang.org/grpc/encoding/gzip"
)

// Transport is one way to send OTLP. The zero value is plain protobuf over HTTP.
type Transport struct{ GRPC, JSON, Gzip bool }

// Transports lists every way.
var Transports = []Transport{
	{}, {Gzip: true}, {JSON: true}, {JSON: true, Gzip: true}, {GRPC: true}, {GRPC: true, Gzip: true},
}

// Send exports the requests one after the other, and stops at the first refusal.
func (h *Host) Send(transport Transport, requests ...Request) error {
	send := func(request Request) error { return h.post(transport, request) }
	if transport.GRPC {
		conn, err := DialGRPC(h.GRPC)
		if err != nil {
			return err
		}
		defer conn.Close()
		send = func(request Request) error { return export(conn, transport, request) }
	}
	for _, request := range requests {
		if err := send(request); err != nil {
			return err
		}
	}
	return nil
}

// DialGRPC connects without TLS.
func DialGRPC(address string) (*grpc.ClientConn, error) {
	return grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials()))
}

func export(conn *grpc.ClientConn, transport Transport, request Request) (err error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	var options []grpc.CallOption
	if transport.Gzip {
		options = append(options, grpc.UseCompressor(grpcgzip.Name))
	}
	switch request := request.(type) {
	case ptraceotlp.ExportRequest:
		_, err = ptraceotlp.NewGRPCClient(conn).Export(ctx, request, options...)
	case pmetricotlp.ExportRequest:
		_, err = pmetricotlp.NewGRPCClient(conn).Export(ctx, request, options...)
	case plogotlp.ExportRequest:
		_, err = plogotlp.NewGRPCClient(conn).Export(ctx, request, options...)
	}
	return err
}

func (h *Host) post(transport Transport, request Request) error {
	header, marshal := http.Header{"Content-Type": {"application/x-protobuf"}}, request.MarshalProto
	if transport.JSON {
		header, marshal = http.Header{"Content-Type": {"application/json"}}, request.MarshalJSON
	}
	body, err := marshal()
	if err != nil {
		return err
	}
	if transport.Gzip {
		var packed bytes.Buffer
		packer := gzip.NewWriter(&packed)
		packer.Write(body)
		packer.Close()
		body = packed.Bytes()
		header.Set("Content-Encoding", "gzip")
	}
	path := "/v1/traces"
	switch request.(type) {
	case pmetricotlp.ExportRequest:
		path = "/v1/metrics"
	case plogotlp.ExportRequest:
		path = "/v1/logs"
	}
	status, reply, err := h.Post(path, header, body)
	if err == nil && status != http.StatusOK {
		err = fmt.Errorf("status %d: %q", status, reply)
	}
	return err
}

// Post sends any body to the host's HTTP port.
func (h *Host) Post(path string, header http.Header, body []byte) (status int, reply []byte, err error) {
	request, err := http.NewRequest(http.MethodPost, "http://"+h.HTTP+path, bytes.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	maps.Copy(request.Header, header)
	response, err := (&http.Client{Timeout: patience}).Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	reply, err = io.ReadAll(response.Body)
	return response.StatusCode, reply, err
}
