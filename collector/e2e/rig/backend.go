package rig

import (
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"

	"go.opentelemetry.io/collector/pdata/plog/plogotlp"
	"go.opentelemetry.io/collector/pdata/pmetric/pmetricotlp"
	"go.opentelemetry.io/collector/pdata/ptrace/ptraceotlp"
	"google.golang.org/grpc"
)

// Backend takes OTLP over gRPC and HTTP at one address, and keeps it.
type Backend struct {
	Address string
	// Inspect, if it is set before Start, sees each HTTP body first. It may delay the answer, and
	// returns the status to answer with.
	Inspect func(body []byte) (status int)
	server  *http.Server

	mu       sync.Mutex
	requests []Request
}

// NewBackend returns a backend that is not yet listening, as in an outage.
func NewBackend() *Backend { return &Backend{Address: FreeAddress()} }

// Start listens. It may be called again after Stop.
func (b *Backend) Start() error {
	listener, err := net.Listen("tcp", b.Address)
	if err != nil {
		return err
	}
	grpcServer := grpc.NewServer(grpc.MaxRecvMsgSize(64 << 20))
	ptraceotlp.RegisterGRPCServer(grpcServer, &traceService{backend: b})
	pmetricotlp.RegisterGRPCServer(grpcServer, &metricService{backend: b})
	plogotlp.RegisterGRPCServer(grpcServer, &logService{backend: b})
	b.server = &http.Server{Protocols: new(http.Protocols), Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.Header.Get("Content-Type"), "application/grpc") {
			grpcServer.ServeHTTP(w, r)
		} else if err := b.serveHTTP(w, r); err != nil {
			http.Error(w, "backend: "+err.Error(), http.StatusTeapot) // No host gives this status.
		}
	})}
	b.server.Protocols.SetHTTP1(true)
	b.server.Protocols.SetUnencryptedHTTP2(true)
	go b.server.Serve(listener)
	return nil
}

// Stop answers the requests that are under way, and then refuses connections.
func (b *Backend) Stop() error { return b.server.Shutdown(context.Background()) }

// Take returns what has arrived since the last call.
func (b *Backend) Take() []Request {
	b.mu.Lock()
	defer b.mu.Unlock()
	taken := b.requests
	b.requests = nil
	return taken
}

// TakeSpans waits until at least count spans have arrived, and takes everything.
func (b *Backend) TakeSpans(count int) (taken []Request, err error) {
	err = Until(func() error {
		taken = append(taken, b.Take()...)
		if arrived := CountSpans(taken...); arrived < count {
			return fmt.Errorf("%d of %d spans have arrived", arrived, count)
		}
		return nil
	})
	return taken, err
}

func (b *Backend) keep(request Request) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.requests = append(b.requests, request)
}

// serveHTTP echoes any request that is not OTLP, to show what a proxy has done to it.
func (b *Backend) serveHTTP(w http.ResponseWriter, r *http.Request) (err error) {
	reader := io.Reader(r.Body)
	if r.Header.Get("Content-Encoding") == "gzip" {
		if reader, err = gzip.NewReader(reader); err != nil {
			return err
		}
	}
	body, err := io.ReadAll(reader)
	if err != nil {
		return err
	}
	if b.Inspect != nil {
		if status := b.Inspect(body); status != http.StatusOK {
			w.WriteHeader(status)
			return nil
		}
	}
	var request Request
	switch r.URL.Path {
	case "/v1/traces":
		request = ptraceotlp.NewExportRequest()
	case "/v1/metrics":
		request = pmetricotlp.NewExportRequest()
	case "/v1/logs":
		request = plogotlp.NewExportRequest()
	default:
		_, err := w.Write(body)
		return err
	}
	unmarshal, reply := request.UnmarshalProto, ""
	if r.Header.Get("Content-Type") == "application/json" {
		unmarshal, reply = request.UnmarshalJSON, "{}"
	}
	if err := unmarshal(body); err != nil {
		return err
	}
	b.keep(request)
	w.Header().Set("Content-Type", r.Header.Get("Content-Type"))
	_, err = io.WriteString(w, reply)
	return err
}

type traceService struct {
	ptraceotlp.UnimplementedGRPCServer
	backend *Backend
}

func (s *traceService) Export(_ context.Context, request ptraceotlp.ExportRequest) (ptraceotlp.ExportResponse, error) {
	s.backend.keep(request)
	return ptraceotlp.NewExportResponse(), nil
}

type metricService struct {
	pmetricotlp.UnimplementedGRPCServer
	backend *Backend
}

func (s *metricService) Export(_ context.Context, request pmetricotlp.ExportRequest) (pmetricotlp.ExportResponse, error) {
	s.backend.keep(request)
	return pmetricotlp.NewExportResponse(), nil
}

type logService struct {
	plogotlp.UnimplementedGRPCServer
	backend *Backend
}

func (s *logService) Export(_ context.Context, request plogotlp.ExportRequest) (plogotlp.ExportResponse, error) {
	s.backend.keep(request)
	return plogotlp.NewExportResponse(), nil
}
