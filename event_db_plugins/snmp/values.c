/* SPDX-License-Identifier: BSD-2-Clause */
#include <endian.h>
#include <string.h>
#include <time.h>

#include <ibpm/counters.h>

#include "values.h"

int64_t monotonic_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

void set_integer(netsnmp_variable_list *to, long value)
{
	snmp_set_var_typed_integer(to, ASN_INTEGER, value);
}

void set_truth(netsnmp_variable_list *to, bool value)
{
	set_integer(to, value ? TV_TRUE : TV_FALSE);
}

void set_gauge(netsnmp_variable_list *to, uint64_t value)
{
	snmp_set_var_typed_integer(to, ASN_GAUGE, (long)(value < UINT32_MAX ? value : UINT32_MAX));
}

void set_counter32(netsnmp_variable_list *to, uint64_t value)
{
	snmp_set_var_typed_integer(to, ASN_COUNTER, (long)(value & UINT32_MAX));
}

void set_counter64(netsnmp_variable_list *to, uint64_t value)
{
	const struct counter64 halves = { .high = value >> 32, .low = value & UINT32_MAX };

	snmp_set_var_typed_value(to, ASN_COUNTER64, &halves, sizeof(halves));
}

void set_enumeration(netsnmp_variable_list *to, unsigned value, unsigned last)
{
	set_integer(to, value <= last ? value + 1 : 1);
}

void set_text(netsnmp_variable_list *to, const char *text)
{
	snmp_set_var_typed_value(to, ASN_OCTET_STR, text, strlen(text));
}

void set_identifier(netsnmp_variable_list *to, uint64_t value)
{
	uint64_t octets = htobe64(value);

	snmp_set_var_typed_value(to, ASN_OCTET_STR, &octets, sizeof(octets));
}

void set_counter_set(netsnmp_variable_list *to, uint64_t counters)
{
	uint8_t octets[(IBPM_COUNTER_COUNT + 7) / 8] = { 0 };

	for (unsigned id = 0; id < IBPM_COUNTER_COUNT; id++)
		if (counters & IBPM_BIT(id))
			octets[id / 8] |= 0x80 >> id % 8;
	snmp_set_var_typed_value(to, ASN_OCTET_STR, octets, sizeof(octets));
}

void set_date(netsnmp_variable_list *to, int64_t time_ns)
{
	time_t seconds = time_ns / NS_PER_SECOND;
	struct tm utc = { 0 };
	uint8_t octets[11] = { [8] = '+' };

	gmtime_r(&seconds, &utc);
	octets[0] = (utc.tm_year + 1900) >> 8;
	octets[1] = (utc.tm_year + 1900) & 0xff;
	octets[2] = utc.tm_mon + 1;
	octets[3] = utc.tm_mday;
	octets[4] = utc.tm_hour;
	octets[5] = utc.tm_min;
	octets[6] = utc.tm_sec;
	octets[7] = time_ns % NS_PER_SECOND / (NS_PER_SECOND / 10);
	snmp_set_var_typed_value(to, ASN_OCTET_STR, octets, sizeof(octets));
}
