#!/bin/sh
# A folder with a run.sh is a bot in any language. This one hands over to Perl.
exec perl "$(dirname "$0")/bot.pl"
