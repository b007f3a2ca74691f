package router

import (
	"net/netip"
	"strings"

	"golang.org/x/net/dns/dnsmessage"

	"github.com/azure-operator/azure-operator/pkg/azuresim/internal/fabric"
)

// nameServer is Azure's, in every virtual network.
var nameServer = netip.MustParseAddrPort("168.63.129.16:53")

// answer knows the machine's own name and its private zones. No name on the internet exists.
func answer(m fabric.Machine, query []byte) (reply []byte, ok bool) {
	var message dnsmessage.Message
	if message.Unpack(query) != nil || len(message.Questions) != 1 {
		return nil, false
	}
	message.Response, message.RecursionAvailable, message.Additionals = true, true, nil
	question := message.Questions[0]

	address, err := m.Address, error(nil)
	if name := strings.TrimSuffix(question.Name.String(), "."); !strings.EqualFold(name, m.ComputerName) {
		address, err = m.Cloud.Resolve(name)
	}
	if err != nil {
		message.RCode = dnsmessage.RCodeNameError
	} else if question.Type == dnsmessage.TypeA {
		message.Answers = []dnsmessage.Resource{{
			Header: dnsmessage.ResourceHeader{Name: question.Name, Class: dnsmessage.ClassINET, TTL: 10},
			Body:   &dnsmessage.AResource{A: address.As4()},
		}}
	}
	reply, err = message.Pack()
	return reply, err == nil
}
